# `make image` builds this, with the root of the repository as its context.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /src
ENV PIP_DISABLE_PIP_VERSION_CHECK=1

# The tools have an environment of their own, which stays behind in this stage.
COPY requirements requirements
RUN python -m venv tools \
 && tools/bin/pip install --require-hashes --no-compile -r requirements/build.txt
RUN python -m venv --without-pip /opt/kube-resolver \
 && tools/bin/pip --python /opt/kube-resolver install --require-hashes --no-compile \
      -r requirements/runtime.txt

COPY README.md pyproject.toml ./
COPY resolver resolver
RUN tools/bin/pip wheel --no-deps --no-build-isolation --wheel-dir dist . \
 && tools/bin/pip --python /opt/kube-resolver install --no-deps --no-compile dist/*.whl

# On a read-only root, Python would compile everything again at each start and each exec probe.
RUN python -m compileall -q -j 0 --invalidation-mode unchecked-hash /opt/kube-resolver/lib

FROM ${BASE}
# The base image leaves the standard library uncompiled.
RUN python -c "import compileall, sysconfig; compileall.compile_dir(sysconfig.get_path('stdlib'), quiet=2)"
COPY --from=build /opt/kube-resolver /opt/kube-resolver
ENV PATH=/opt/kube-resolver/bin:$PATH
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["kube-resolver"]
CMD ["serve"]
