// The App's key, its tokens, and what each token may do.
import { generateKeyPairSync, randomBytes, verify } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { parse } from 'yaml'
import { type Actor, type Permissions, Refusal, type Repo } from './model.ts'

/** A permission, then `:write` when reading is not enough. Alternatives are joined by `|`. */
export type Need = string

const MANIFEST = parse(readFileSync(new URL('../../../app.yml', import.meta.url), 'utf8'))

/** The App as app.yml registers it, so that tests show those permissions and events to be enough. */
export function createApp() {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })
  return {
    id: 42,
    slug: MANIFEST.name as string,
    permissions: { ...MANIFEST.default_permissions } as Permissions,
    events: MANIFEST.default_events as string[],
    publicKey,
    privateKey: privateKey.export({ type: 'pkcs1', format: 'pem' }) as string,
    webhookSecret: randomBytes(20).toString('hex'),
  }
}
export type App = ReturnType<typeof createApp>

export function checkJwt(app: App, jwt: string) {
  const [header, payload = '', signature = ''] = jwt.split('.')
  if (!verify('sha256', Buffer.from(`${header}.${payload}`), app.publicKey, Buffer.from(signature, 'base64url')))
    throw new Refusal(401, 'A JSON web token could not be decoded')
  const { iss, iat, exp } = JSON.parse(Buffer.from(payload, 'base64url').toString())
  const now = Date.now() / 1000
  if (String(iss) !== String(app.id)) throw new Refusal(401, "'Issuer' claim ('iss') must be an Integer")
  if (!(iat <= now && exp > now && exp <= now + 600))
    throw new Refusal(401, "'Expiration time' claim ('exp') is not valid")
}

export class Tokens {
  readonly #actors = new Map<string, Actor>()

  issue(actor: Actor) {
    const token = `ghs_${randomBytes(40).toString('hex')}`
    this.#actors.set(token, { expires: Date.now() + 3_600_000, ...actor })
    return token
  }

  actorOf(token: string) {
    const actor = this.#actors.get(token)
    if (!actor || actor.expires! < Date.now()) throw new Refusal(401, 'Bad credentials')
    if (actor.installation?.suspended) throw new Refusal(403, 'This installation has been suspended')
    return actor
  }

  revoke(isRevoked: (actor: Actor) => boolean) {
    for (const [token, actor] of this.#actors) if (isRevoked(actor)) this.#actors.delete(token)
  }
}

function isGranted(actor: Actor, repo: Repo) {
  return (actor.isGithubToken || repo.installation === actor.installation) && (actor.only?.includes(repo) ?? true)
}

/** Any token reads a public repository. A private one that it was not granted does not exist for it. */
export function canSee(actor: Actor, repo: Repo | undefined): repo is Repo {
  return !!repo && (!repo.private || isGranted(actor, repo))
}

export function authorize(actor: Actor, repo: Repo, need: Need) {
  const writes = need.includes(':write')
  const holds = (one: string) => {
    const level = actor.permissions?.[one.split(':')[0]!]
    return level === 'write' || (level === 'read' && !writes)
  }
  const isAllowed =
    (!writes && !repo.private && actor.isGithubToken) ||
    (isGranted(actor, repo) ? need.split('|').some(holds) : !writes)
  if (!isAllowed) throw new Refusal(403, 'Resource not accessible by integration')
  if (writes && repo.archived) throw new Refusal(403, 'Repository was archived so is read-only.')
}
