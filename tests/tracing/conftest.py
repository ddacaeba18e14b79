from tests.llm.openai_server import server

__all__ = ["server"]
