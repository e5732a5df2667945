"""Search, ingestion and whole turns on a knowledge base of up to 100,000 chunks."""
