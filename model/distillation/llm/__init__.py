"""An LLM as the teacher, behind any OpenAI-compatible chat server."""
