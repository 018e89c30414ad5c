"""The one emitter: from a finished plan to SQLAlchemy Core."""
