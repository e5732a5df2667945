"""The Celery entry point."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "meow.settings")

app = Celery("meow")
app.set_default()  # for every thread
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
