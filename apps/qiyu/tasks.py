from celery import shared_task

from apps.qiyu import repeats


@shared_task(name="qiyu.forget_old")
def forget_old() -> None:
    repeats.forget_old()
