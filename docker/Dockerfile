# docker build --file docker/Dockerfile --tag sciatlas .
FROM python:3.15-slim-trixie

# Debian drops a version when it replaces it, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ openjdk-25-jre-headless procps tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 sciatlas

# Empty for PyPI's build, which has CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY .python-version constraints.txt setup.cfg pyproject.toml README.md /tmp/source/
COPY lib /tmp/source/lib
COPY jobs /tmp/source/jobs
COPY docker/install.sh /tmp/source/docker/
COPY scripts/build_gensim.sh scripts/setup.sh /tmp/source/scripts/
RUN bash /tmp/source/docker/install.sh /opt/sciatlas && rm -rf /tmp/source

ENV PATH=/opt/sciatlas/bin:$PATH \
    SPARK_HOME=/opt/sciatlas/spark \
    PYSPARK_PYTHON=/opt/sciatlas/bin/python
USER 1000
WORKDIR /home/sciatlas
ENTRYPOINT ["tini", "-g", "--"]
CMD ["sciatlas", "--help"]
