"""The Celery app. Postgres is the source of truth: a message carries only the id of a pack to claim."""

from celery import Celery

QUEUE_NAMES = ("gpu", "cpu")
PACK_TASK_NAME = "wuglab.pack"


def create_celery_app(broker_url: str) -> Celery:
    app = Celery("wuglab", broker=broker_url)
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        # Late acknowledgement would run a long task twice; leases recover lost work instead.
        task_acks_late=False,
        worker_disable_prefetch=True,
        worker_prefetch_multiplier=1,
        worker_send_task_events=True,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        worker_proc_alive_timeout=120,
        worker_lost_wait=1,
        task_default_queue="cpu",
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            "socket_timeout": 10,
            "socket_connect_timeout": 5,
            "interval_start": 0.2,
            "interval_step": 0.2,
            "interval_max": 2,
        },
    )
    return app


def publish_pack(app: Celery, pack_id: int, *, queue: str, title: str) -> None:
    """Send the task for `pack_id` to `queue`. Flower shows `title` as the task's name."""
    app.send_task(PACK_TASK_NAME, args=[pack_id], queue=queue, shadow=title)
