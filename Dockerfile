FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
# Packing builds the package and picks its files.
RUN npm pack && tar -xzf coverset-*.tgz
RUN npm prune --omit=dev --ignore-scripts && mv node_modules package/

FROM node:22-bookworm-slim
ENV NODE_ENV=production
COPY --from=build /app/package /app
RUN ln -s /app/dist/cli/main.js /usr/local/bin/coverset && install -d -o node -g node /var/lib/coverset
USER node
# The disk store goes here. It is a cache: Kafka holds all that is needed to rebuild it.
WORKDIR /var/lib/coverset
EXPOSE 8080
ENTRYPOINT ["coverset"]
CMD ["--help"]
