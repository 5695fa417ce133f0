FROM node:24-slim
WORKDIR /opt/dsh-lockstep
COPY package.json package-lock.json LICENSE ./
RUN npm ci --omit=dev --ignore-scripts && npm cache clean --force
COPY action/dist action/dist

# The database, the package cache and the .env that registration writes all go to this volume.
RUN install -d -o node -g node /data
VOLUME /data
WORKDIR /data
USER node
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 DSH_LOCKSTEP_CACHE=/data/cache
EXPOSE 3000
HEALTHCHECK --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/healthz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["node", "/opt/dsh-lockstep/action/dist/dsh-lockstep.js"]
CMD ["serve"]
