"""Settings, from the environment or a `.env` file in the working directory. See docs/settings.md."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import dj_database_url
import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port
from dotenv import load_dotenv

from apps.providers.dialects import DIALECTS
from meow import environment as env
from meow import themes

django_stubs_ext.monkeypatch()
load_dotenv(".env", interpolate=False, encoding="utf-8-sig")

_package = Path(__file__).resolve().parent
# Holds templates/, static/ and locale/: the package in a wheel, and the top level in a checkout.
BASE_DIR = _package if (_package / "locale").is_dir() else _package.parent
DATA_DIR = env.folder("MEOW_DATA_DIR", "data")
DATABASE_URL = env.url("DATABASE_URL", ("postgresql", "postgres"))
REDIS_URL = env.url("REDIS_URL", ("redis", "rediss"))

SECRET_KEY = env.secret("MEOW_SECRET_KEY", None if DATABASE_URL else DATA_DIR / "secret.key")
ENCRYPTION_KEY_FILE = None if DATABASE_URL or env.text("MEOW_ENCRYPTION_KEY") else DATA_DIR / "encryption.key"
ENCRYPTION_KEY, *_retired_keys = env.secret("MEOW_ENCRYPTION_KEY", ENCRYPTION_KEY_FILE).split("\n")
OLD_ENCRYPTION_KEYS = (*_retired_keys, *env.items("MEOW_OLD_ENCRYPTION_KEYS"))
DEBUG = False
PUBLIC_URL = env.url("MEOW_PUBLIC_URL").rstrip("/")
TRUSTED_PROXIES = env.networks("MEOW_TRUSTED_PROXIES")
QIYU_API_URL = env.url("MEOW_QIYU_API_URL") or "https://qiyukf.com"
OUTBOUND_ALLOW = env.items("MEOW_OUTBOUND_ALLOW")
METRICS_TOKEN = env.text("MEOW_METRICS_TOKEN")
LOG_FORMAT = env.choice("MEOW_LOG_FORMAT", ("json", "text"), "json" if DATABASE_URL else "text")

# HTTPS follows from the public address. See docs/operations.md.

ALLOWED_HOSTS = list(env.items("MEOW_ALLOWED_HOSTS"))
if PUBLIC_URL.lower().startswith("https:"):
    SECURE_SSL_HOST = env.server("MEOW_PUBLIC_URL").netloc.lower().removesuffix(":443")
    ALLOWED_HOSTS.append(split_domain_port(SECURE_SSL_HOST)[0])
    if not ALLOWED_HOSTS[-1]:
        raise ImproperlyConfigured("MEOW_PUBLIC_URL needs a plain host name. Write a Chinese one in its xn-- form.")
    CSRF_TRUSTED_ORIGINS = [f"https://{SECURE_SSL_HOST}"]
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    # Under a year, browsers' preload lists do not take the domain, so nothing lasting happens by default.
    SECURE_HSTS_SECONDS = env.integer("MEOW_HSTS_SECONDS", 30 * 24 * 3600, minimum=0)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = not env.flag("MEOW_HSTS_HOST_ONLY")
ALLOWED_HOSTS = ALLOWED_HOSTS or ["*"]

# Accounts

SIGN_UP = env.flag("MEOW_SIGN_UP")
SIGN_UP_TOKEN_QUOTA = env.integer("MEOW_SIGN_UP_TOKEN_QUOTA", 200_000, minimum=0)
PASSWORD_RESET_TIMEOUT = 24 * 3600
EMAIL_URL = env.url("MEOW_EMAIL_URL", ("smtps", "smtp"))
if EMAIL_URL:
    _smtp = env.server("MEOW_EMAIL_URL")
    EMAIL_USE_SSL = _smtp.scheme == "smtps"
    EMAIL_USE_TLS = not EMAIL_USE_SSL and bool(_smtp.username)  # a password never travels in the clear
    EMAIL_HOST, EMAIL_PORT = _smtp.hostname, _smtp.port or (465 if EMAIL_USE_SSL else 587 if EMAIL_USE_TLS else 25)
    EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_smtp.username or ""), unquote(_smtp.password or "")
    EMAIL_TIMEOUT = 15
    DEFAULT_FROM_EMAIL = env.text("MEOW_EMAIL_FROM")
    if "@" not in DEFAULT_FROM_EMAIL:
        raise ImproperlyConfigured("MEOW_EMAIL_URL is set, so MEOW_EMAIL_FROM must be the sender's address.")

# The platform's model channel

LLM_BASE_URL = env.url("MEOW_LLM_BASE_URL")
LLM_API_KEY = env.text("MEOW_LLM_API_KEY")
LLM_MODELS = env.items("MEOW_LLM_MODELS")
LLM_TEXT_ONLY_MODELS = env.items("MEOW_LLM_TEXT_ONLY_MODELS")
LLM_DIALECT = env.choice("MEOW_LLM_DIALECT", DIALECTS, "")
LLM_STARTS_IN_REASONING = env.flag("MEOW_LLM_STARTS_IN_REASONING")
if LLM_BASE_URL and not LLM_MODELS:
    raise ImproperlyConfigured("MEOW_LLM_BASE_URL is set, so MEOW_LLM_MODELS must name at least one model.")
if (LLM_MODELS or LLM_API_KEY) and not LLM_BASE_URL:
    raise ImproperlyConfigured("Set MEOW_LLM_BASE_URL to the provider's URL, such as https://api.deepseek.com.")

# Web search

SEARCH_PROVIDER = env.choice("MEOW_SEARCH_PROVIDER", ("ddgs", "bocha", "searxng", "off"), "ddgs")
SEARCH_URL = env.url("MEOW_SEARCH_URL")
SEARCH_API_KEY = env.text("MEOW_SEARCH_API_KEY")
if SEARCH_PROVIDER == "searxng" and not SEARCH_URL:
    raise ImproperlyConfigured("MEOW_SEARCH_PROVIDER=searxng needs MEOW_SEARCH_URL.")
if SEARCH_PROVIDER == "bocha" and not SEARCH_API_KEY:
    raise ImproperlyConfigured("MEOW_SEARCH_PROVIDER=bocha needs MEOW_SEARCH_API_KEY.")

# Knowledge

EMBEDDING_MODEL = env.text("MEOW_EMBEDDING_MODEL", "BAAI/bge-small-zh-v1.5")
EMBEDDING_BASE_URL = env.url("MEOW_EMBEDDING_BASE_URL")
EMBEDDING_API_KEY = env.text("MEOW_EMBEDDING_API_KEY")
EMBEDDING_BATCH = env.integer("MEOW_EMBEDDING_BATCH", 10)  # DashScope takes no more
if EMBEDDING_BASE_URL and not env.text("MEOW_EMBEDDING_MODEL"):
    raise ImproperlyConfigured("MEOW_EMBEDDING_BASE_URL is set, so MEOW_EMBEDDING_MODEL must name its model.")
if EMBEDDING_MODEL.lower() == "off":
    EMBEDDING_MODEL = ""
MODELS_DIR = DATA_DIR / "models"
INDEX_DIR = DATA_DIR / "indexes"
OPEN_INDEXES = env.integer("MEOW_OPEN_INDEXES", 64, minimum=2)
JOB_LEASE = env.seconds("MEOW_JOB_LEASE", 15)

# Limits

MAX_TURN_BYTES = env.integer("MEOW_MAX_TURN_BYTES", 20 * 2**20)
MAX_REQUEST_BYTES = env.integer("MEOW_MAX_REQUEST_BYTES", 2**20)
MAX_TEXT_CHARS = env.integer("MEOW_MAX_TEXT_CHARS", 32_000)
MAX_SESSION_ID_CHARS = env.integer("MEOW_MAX_SESSION_ID_CHARS", 200)
MAX_IMAGES = env.integer("MEOW_MAX_IMAGES", 8, minimum=0)
MAX_MODEL_CALLS = env.integer("MEOW_MAX_MODEL_CALLS", 8)
MAX_HISTORY_TURNS = env.integer("MEOW_MAX_HISTORY_TURNS", 20)
MAX_HISTORY_CHARS = env.integer("MEOW_MAX_HISTORY_CHARS", 24_000)
MAX_OUTPUT_TOKENS = env.integer("MEOW_MAX_OUTPUT_TOKENS", 4096)
MAX_THINKING_OUTPUT_TOKENS = env.integer("MEOW_MAX_THINKING_OUTPUT_TOKENS", 16_384)
MAX_STREAMS = env.integer("MEOW_MAX_STREAMS", 10_000)
MAX_TENANT_STREAMS = env.integer("MEOW_MAX_TENANT_STREAMS", 6000)
MAX_UPLOAD_BYTES = env.integer("MEOW_MAX_UPLOAD_BYTES", 50 * 2**20)
MAX_UNPACKED_MB = env.integer("MEOW_MAX_UNPACKED_MB", 500)
MAX_CHUNKS = env.integer("MEOW_MAX_CHUNKS", 500_000)
MAX_EXPORT_TURNS = env.integer("MEOW_MAX_EXPORT_TURNS", 10_000)
MAX_IMPORT_ROWS = env.integer("MEOW_MAX_IMPORT_ROWS", 20_000)
READ_MEMORY_MB = env.integer("MEOW_READ_MEMORY_MB", 2048)
READ_TIMEOUT = env.seconds("MEOW_READ_TIMEOUT", 300)
QUERY_EMBEDDING_TIMEOUT = env.seconds("MEOW_QUERY_EMBEDDING_TIMEOUT", 1)
DEFAULT_RATE_LIMIT = env.integer("MEOW_DEFAULT_RATE_LIMIT", 600, minimum=0)
FIRST_TOKEN_TIMEOUT = env.seconds("MEOW_FIRST_TOKEN_TIMEOUT", 20)
TOKEN_GAP_TIMEOUT = env.seconds("MEOW_TOKEN_GAP_TIMEOUT", 60)
TURN_TIMEOUT = env.seconds("MEOW_TURN_TIMEOUT", 300)
TOOL_TIMEOUT = env.seconds("MEOW_TOOL_TIMEOUT", 10)
QIYU_SILENCE_TIMEOUT = env.seconds("MEOW_QIYU_SILENCE_TIMEOUT", 20)
KEEP_ALIVE_INTERVAL = env.seconds("MEOW_KEEP_ALIVE_INTERVAL", 15)
CHANNEL_PAUSE = env.seconds("MEOW_CHANNEL_PAUSE", 30)
SHUTDOWN_TIMEOUT = env.integer("MEOW_SHUTDOWN_TIMEOUT", 8, minimum=0)
DATA_UPLOAD_MAX_MEMORY_SIZE = None  # apps.common.edge caps bodies before Django reads them

# Storage

DATABASES: dict[str, Any]
if DATABASE_URL:
    DATABASES = {"default": dj_database_url.parse(DATABASE_URL, engine="apps.common.postgresql")}
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 5,
        # For a server that vanishes without a word, while another takes over its address.
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        "tcp_user_timeout": 15_000,
        "pool": {"min_size": 1, "max_size": env.integer("MEOW_DATABASE_POOL_SIZE", 10, minimum=8)},
        **DATABASES["default"].get("OPTIONS", {}),
    }
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / "meow.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 15,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
            },
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
MEDIA_ROOT = env.folder("MEOW_UPLOAD_DIR", str(DATA_DIR / "uploads"))  # never served
STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "apps.common.storage.FolderStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if S3_BUCKET := env.text("MEOW_S3_BUCKET"):
    if not (find_spec("storages") and find_spec("boto3")):
        raise ImproperlyConfigured("MEOW_S3_BUCKET needs Meow's s3 extra. In Meow's source: pip install '.[s3]'")
    _bucket = {
        "bucket_name": S3_BUCKET,
        "endpoint_url": env.url("MEOW_S3_ENDPOINT"),
        "region_name": env.text("MEOW_S3_REGION", "us-east-1"),
        "access_key": env.text("MEOW_S3_ACCESS_KEY"),
        "secret_key": env.text("MEOW_S3_SECRET_KEY"),
        "addressing_style": env.choice("MEOW_S3_ADDRESSING", ("virtual", "path"), "virtual"),
        "session_profile": None,
    }
    if "" in _bucket.values():
        raise ImproperlyConfigured("MEOW_S3_BUCKET needs MEOW_S3_ENDPOINT, MEOW_S3_ACCESS_KEY and MEOW_S3_SECRET_KEY.")
    STORAGES["default"] = {"BACKEND": "apps.common.s3.BucketStorage", "OPTIONS": _bucket}
FILE_UPLOAD_PERMISSIONS = 0o600

CACHES = {
    "default": {
        "BACKEND": "apps.common.cache.FallbackCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": "meow",
        "OPTIONS": {"socket_connect_timeout": 1, "socket_timeout": 1},
    }
    if REDIS_URL
    else {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 100_000}}
}

# Celery. Jobs live in the database and a message only wakes a worker, so nothing is lost with one.

if REDIS_URL:
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_connect_timeout": 2, "socket_timeout": 5}
else:
    _broker_folder = DATA_DIR / "broker"
    _broker_folder.mkdir(exist_ok=True)
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT = "meow.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        **dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(_broker_folder)),
        "polling_interval": 0.2,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": seconds, "options": {"expires": 3 * seconds}}
    for task, seconds in {
        "insights.send_alerts": 60,
        "insights.forget_expired": 300,
        "knowledge.sweep": 3,
        "insights.erase_tenants": 3,
        "qiyu.forget_old": 30,
    }.items()
}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

# Django

INSTALLED_APPS = [
    *(["daphne"] if "runserver" in sys.argv else []),  # it loads Twisted, which no other command needs
    "meow",
    "apps.tenants",
    "apps.providers",
    "apps.knowledge",
    "apps.agents",
    "apps.qiyu",
    "apps.insights",
    "unfold.apps.BasicAppConfig",
    "meow.admin_config.StaffAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "apps.common.https.refuse_unknown_scheme",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "apps.common.https.secure_cookies",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "apps.tenants.site.middleware.site_pages",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "meow.urls"
ASGI_APPLICATION = "meow.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static"]
WHITENOISE_USE_FINDERS = True  # no collectstatic step

UNFOLD, CONSOLE = themes.STAFF, themes.CONSOLE
CSRF_FAILURE_VIEW = "apps.tenants.site.console.csrf_failure"

AUTH_USER_MODEL = "tenants.User"
AUTHENTICATION_BACKENDS = ["apps.tenants.authentication.ThrottledBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

LANGUAGE_CODE = "zh-hans"
LANGUAGES = [("zh-hans", "简体中文"), ("en", "English")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [BASE_DIR / "locale"]
TIME_ZONE = "Asia/Shanghai"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"()": "apps.common.logs.LineFormatter"}, "json": {"()": "apps.common.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "apps": {"level": "INFO"},
        "meow": {"level": "INFO"},
        "django": {"handlers": [], "level": "ERROR"},  # each 4xx already has its request line
        "django.security": {"level": "CRITICAL"},
    },
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["apps.agents.api.authentication.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["apps.agents.api.authentication.IsTenantKey"],
    "DEFAULT_PARSER_CLASSES": ["apps.common.api.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "apps.common.api.Pages",
    "DEFAULT_SCHEMA_CLASS": "apps.common.openapi.SchemaWithErrors",
    "EXCEPTION_HANDLER": "apps.common.api.render_error",
    "DEFAULT_METADATA_CLASS": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Meow API",
    "DESCRIPTION": "Talk to an agent with `POST /v1/agent`. The other endpoints manage it, and take a tenant key.",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SCHEMA_PATH_PREFIX": "/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "OAS_VERSION": "3.1.0",
    "POSTPROCESSING_HOOKS": ["apps.gateway.openapi.add_agent_endpoint"],
}
