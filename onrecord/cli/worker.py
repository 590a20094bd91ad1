"""`onrecord worker`: the process that runs cases."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def worker(
    health_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Serve /healthz and /readyz here.")
    ] = None,
    metrics_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Serve /metrics here, for Prometheus.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address that those listen on.")] = "127.0.0.1",
) -> None:
    """Run a worker. On SIGTERM it finishes what it is doing, then stops."""
    import asyncio

    from onrecord.client.polling import add_polling
    from onrecord.settings import Settings
    from onrecord.workers import stack
    from onrecord.workers.process import run_worker

    settings = stack.ensure(Settings.load())
    asyncio.run(run_worker(settings, host, health_port, metrics_port, add_polling))
