"""English words that are also people's names, or that stand in names and name nobody."""

_NOT_NAMES = """
a an and are as at be but by for from had has have he her him his i if in is it its me my no not of on or our
she so that the their them these they this those to us was we were what when who with you your
de del della der di du el la le van von al bin ibn da dos
mr mrs ms miss dr prof sir madam lady lord jr sr st saint dear hi hello hey thanks regards
doctor nurse patient president
"""
_COMMON = """
amber angel april archer art ash august autumn baker ball banks barber bass bath beach bean bear bell berry
best bill bird bishop black block blue bond book booth bridge bridges bright brook brown buck bud burns bush
butcher butler call camp can cannon carol case castle cash chance chapel charity chase cherry child chip
christian chuck church clay cliff close coffee cook cotton crane cross crystal daisy dawn day dean deep do don
drew driver duke early earnest east english faith farmer field fields fine fish fisher flood flower flowers
ford forest foster fox frank free french friend frost gates gay gene german ginger glass go gold golden good
grace grant graves gray green grey guy hall hand hang hardy harmony hazel head heart heather her high hill
holder holly hood hope horn house hunt hunter iris ivy jack jade jean job joy judge june just key king knight
lake lamb lance lane law light lily little long love low lucky major man mann march mark marks marsh mason
max may means melody mercy miles mills min moon more morning much new nice nick noble north olive page park
parks pat patience pearl penny pepper person pierce pool pope porter post potter power powers price prince
queen rain ray read reading reed rice rich ring river rivers rob rock rod rose ruby rush rusty sage sandy
savage say sharp shepherd short silver singer sky small smart snow so son song soon south spring star steel
still stone storm story street strong sue summer sun sunny swift tan the till tower town valley violet wade
walker wall walls ward warren water waters way weeks well wells west white wild will win winter wise wolf won
wood woods worth young
"""
_AFTER_VERBS = (
    "i you he she it we they me him her us them the a an this that these those there my your his our their"
)

NOT_NAMES = frozenset(_NOT_NAMES.split())
COMMON = NOT_NAMES | frozenset(_COMMON.split())
AFTER_VERBS = frozenset(_AFTER_VERBS.split())  # "Will you", "Mark the"
MONTHS = frozenset(("march", "april", "may", "june", "august"))
