"""Run by Alembic, inside the transaction that `migrating.migrate` has begun."""

from alembic import context

from onrecord.catalog.migrating import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE,
    transactional_ddl=True,
)
context.run_migrations()
