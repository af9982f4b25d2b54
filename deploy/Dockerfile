# From the repository's root:
#   docker build -f deploy/Dockerfile -t amux .
#   docker run -p 7700:7700 -v amux:/data -e AMUX_READ_TOKENS amux
FROM rust:1.100-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# Marketplaces are git repositories.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /data amux
COPY --from=build /src/target/release/amux /usr/local/bin/amux
COPY deploy/config.toml /etc/amux/config.toml
ENV AMUX_CONFIG=/etc/amux/config.toml AMUX_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 7700
ENTRYPOINT ["amux"]
CMD ["serve"]
