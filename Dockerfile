# One image for `onrecord worker`, `onrecord serve` and `onrecord doctor`. See docs/production.md.
FROM python:3.11.15-slim-trixie AS base

FROM base AS build
RUN python -m venv /opt/onrecord
COPY . /source
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/onrecord/bin/pip install --disable-pip-version-check -c /source/constraints.txt /source

FROM base
RUN groupadd --gid 10001 onrecord \
    && useradd --uid 10001 --gid 10001 --create-home --home-dir /var/lib/onrecord onrecord \
    && install -d -o onrecord -g onrecord /var/cache/onrecord
COPY --from=build /opt/onrecord /opt/onrecord
ENV PATH=/opt/onrecord/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    ONRECORD_HOME=/var/lib/onrecord \
    ONRECORD_LOG_FORMAT=json \
    XDG_CACHE_HOME=/var/cache/onrecord \
    HF_HUB_DISABLE_PROGRESS_BARS=1
USER 10001:10001
WORKDIR /var/lib/onrecord
# The local model's weights. Nothing in it is data.
VOLUME /var/cache/onrecord
EXPOSE 8000
ENTRYPOINT ["onrecord"]
CMD ["serve", "--host", "0.0.0.0"]
