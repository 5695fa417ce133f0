import type { App } from '../auth.ts'
import { found, type Installation, Refusal } from '../model.ts'
import { accountJson, installationJson, repositoryJson, timestamp } from '../shapes.ts'
import type { Routes } from './route.ts'

const appJson = ({ id, slug, permissions, events }: App) => ({
  id,
  slug,
  name: slug,
  html_url: `https://github.com/apps/${slug}`,
  permissions,
  events,
})

const installedJson = (app: App, installation: Installation) => ({
  ...installationJson(installation),
  app_id: app.id,
  app_slug: app.slug,
  permissions: app.permissions,
  events: app.events,
})

/** The code that GitHub would put in its redirect, once a person has confirmed an App's manifest. */
export const MANIFEST_CODE = 'a180b1a3d263c81bc6441d7b990bae27d4c10679'

export const appRoutes: Routes = {
  'GET /app': ['jwt', ({ app, world }) => ({ ...appJson(app), owner: accountJson(world.account('operator')) })],
  'POST /app-manifests/{code}/conversions': [
    'anyone',
    ({ app, world, params }) => ({
      ...appJson(found(params.code === MANIFEST_CODE ? app : undefined)),
      owner: accountJson(world.account('operator')),
      pem: app.privateKey,
      webhook_secret: app.webhookSecret,
    }),
  ],
  'GET /app/installations': [
    'jwt',
    ({ app, world, page }) => page([...world.installations.values()]).map((one) => installedJson(app, one)),
  ],
  'GET /app/installations/{installation_id}': [
    'jwt',
    ({ app, world, params }) => installedJson(app, found(world.installations.get(Number(params.installation_id)))),
  ],
  'POST /app/installations/{installation_id}/access_tokens': [
    'jwt',
    ({ app, world, tokens, by, params, body = {} }) => {
      const installation = found(world.installations.get(Number(params.installation_id)))
      if (installation.suspended) throw new Refusal(403, 'This installation has been suspended')
      const { permissions = app.permissions, repository_ids: ids } = body
      if (Object.entries(permissions).some(([name, level]) => ![level, 'write'].includes(app.permissions[name])))
        throw new Refusal(422, 'The permissions requested are not granted to this installation.')
      const only = ids && [...installation.repositories].filter(({ id }) => ids.includes(id))
      const token = tokens.issue({ account: by.account, installation, permissions, only })
      return { token, permissions, expires_at: timestamp(new Date(tokens.actorOf(token).expires!)) }
    },
  ],
  'GET /installation/repositories': [
    'metadata',
    ({ by, page }) => {
      const all = by.only ?? [...by.installation!.repositories]
      return { total_count: all.length, repositories: page(all).map(repositoryJson) }
    },
  ],
  'GET /repos/{owner}/{repo}/collaborators/{username}/permission': [
    'metadata',
    ({ world, repo, params: { username = '' } }) => {
      const role = repo.roles[username] ?? (username === repo.owner.login ? 'admin' : repo.private ? 'none' : 'read')
      const permission = { maintain: 'write', triage: 'read' }[role as string] ?? role
      return { permission, role_name: role, user: accountJson(world.account(username)) }
    },
  ],
}
