"""Two web nodes behind nginx, two workers, PostgreSQL and Redis, under load and faults."""
