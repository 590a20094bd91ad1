"""`onrecord worker`: the process that runs cases."""

import typer

app = typer.Typer()


@app.command()
def worker() -> None:
    """Run a worker. On SIGTERM it finishes what it is doing, then stops."""
    import asyncio

    from onrecord.settings import Settings
    from onrecord.workers import stack
    from onrecord.workers.process import run_worker

    asyncio.run(run_worker(stack.ensure(Settings.load())))
