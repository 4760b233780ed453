# One statically linked program and the CA roots. `cargo xtask image` drives this; by hand:
#
#   docker build --build-arg PACKAGE=owned-operator --tag localhost/owned-operator:0.2.0 .

# Needs Rust, a C compiler, CA roots, and glibc 2.34 or later, whose static form can resolve host names.
ARG BUILD_IMAGE=rust:1.95-bookworm

FROM scratch AS runtime
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
USER 65532:65532
ENTRYPOINT ["/app"]

# For a program built on a Linux host: the context holds the image's two files.
# It comes first so that a builder without BuildKit stops here and pulls nothing.
FROM runtime AS prebuilt
COPY . /

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
ARG PACKAGE
ARG PROFILE=release
RUN cargo rustc --locked --profile "$PROFILE" --package "${PACKAGE:?name it with --build-arg}" --bin "$PACKAGE" \
        -- -C target-feature=+crt-static -C strip=symbols \
    && cp target/*/"$PACKAGE" /app \
    && rm -rf target

FROM runtime
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /app /app
