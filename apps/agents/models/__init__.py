from apps.agents.models.configuration import AgentSettings, ApiKey, App, Persona
from apps.agents.models.records import DailyUsage, LedgerEntry, Payer, Turn

__all__ = ["AgentSettings", "ApiKey", "App", "DailyUsage", "LedgerEntry", "Payer", "Persona", "Turn"]
