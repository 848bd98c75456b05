# Temporal's SDK has a native part that needs glibc, so Alpine will not do.
FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build
RUN npm prune --omit=dev --ignore-scripts --no-audit --no-fund --no-update-notifier

FROM node:22-bookworm-slim
# That native part reads the system's certificates for TLS to Temporal, and the slim image has none.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# A new volume that is mounted here takes this owner and mode.
RUN install --directory --owner node --group node --mode 700 /keys
ENV NODE_ENV=production
USER node
# With no shell and no npm in between, SIGTERM reaches the worker.
ENTRYPOINT ["node", "/app/dist/bin/holdfast.cjs"]
CMD ["worker"]
