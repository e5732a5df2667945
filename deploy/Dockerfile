# From the top of the checkout: docker build -f deploy/Dockerfile -t meow .

ARG PYTHON_IMAGE=python:3.13-slim

FROM $PYTHON_IMAGE AS build
ARG PIP_INDEX_URL
COPY . /source
# As constraints, the lock pins what Meow needs and brings in none of the development tools.
RUN python -m venv /opt/meow \
    && /opt/meow/bin/pip install --no-cache-dir --constraint /source/requirements.lock "/source[s3]"

FROM $PYTHON_IMAGE
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --create-home meow && install -d -o meow -g meow -m 700 /data /uploads
COPY --from=build /opt/meow /opt/meow
ENV PATH=/opt/meow/bin:$PATH MEOW_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["meow"]
CMD ["serve", "--host", "0.0.0.0"]
