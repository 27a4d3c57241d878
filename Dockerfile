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
    PROXIMAP_DATA_DIR=/data
# Fonts for the labels of PNG plots, in any script.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-core fonts-noto-cjk \
    && rm -r /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home proximap \
    && install --directory --owner proximap --group proximap "$NUMBA_CACHE_DIR" "$PROXIMAP_DATA_DIR"
COPY --from=build /opt/proximap /opt/proximap
USER 10001

# Compiled in this stage and by this user: numba's cache must match the installed files, and be writable.
# It is for the builder's kind of processor; on another kind, the first start compiles again.
RUN python -c "import proximap; proximap.warm_up()"
# matplotlib lists the fonts once, in the user's home.
RUN python -c "import matplotlib.font_manager"

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]

# It listens beyond loopback, so it starts only with PROXIMAP_API_KEYS or PROXIMAP_ALLOW_UNAUTHENTICATED.
ENTRYPOINT ["proximap"]
CMD ["serve", "--host", "0.0.0.0"]
