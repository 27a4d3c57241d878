FROM python:3.13-slim AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY core core
COPY service service
RUN python -m venv /opt/proximap \
    && /opt/proximap/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.13-slim
ENV PATH=/opt/proximap/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/proximap \
    MPLCONFIGDIR=/tmp/matplotlib \
    PROXIMAP_DATA_DIR=/data
# Fonts for the labels of PNG plots, in any script.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-core fonts-noto-cjk \
    && rm -r /var/lib/apt/lists/*
# Any user id may run the image, so any may write to the data folder.
RUN useradd --uid 10001 --create-home proximap \
    && install --directory --mode 1777 "$PROXIMAP_DATA_DIR"
COPY --from=build /opt/proximap /opt/proximap

# Compiled in this stage, since the cache is named after the installed files. Any user can read it.
# It is for the builder's kind of processor; on another kind, a new container compiles again.
RUN python -c "import proximap; proximap.warm_up()"
USER 10001

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]

# It listens beyond loopback, so it starts only with PROXIMAP_API_KEYS or PROXIMAP_ALLOW_UNAUTHENTICATED.
ENTRYPOINT ["proximap"]
CMD ["serve", "--host", "0.0.0.0"]
