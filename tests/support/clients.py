from onrecord import Client


def variant_of(client, *, embedded=False, on_warning=None, **settings):
    """Another client of the same deployment."""
    return Client(
        client.settings.model_copy(update=settings),
        client.services.records,
        client.services.catalog,
        embedded=embedded,
        on_warning=on_warning,
    )
