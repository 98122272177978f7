"""No module imports itself by way of others, counting local and TYPE_CHECKING imports."""

from graphlib import TopologicalSorter

import grimp


def test_there_is_no_import_circle():
    graph = grimp.build_graph("chaintag", cache_dir=None)
    assert graph.direct_import_exists(
        importer="chaintag.api", imported="chaintag.model.distillation.pipeline"
    )
    imports = {each: graph.find_modules_directly_imported_by(each) for each in graph.modules}
    TopologicalSorter(imports).prepare()  # raises, naming a circle
