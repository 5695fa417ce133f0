// The operator's settings, read once from the environment.
import { createPrivateKey } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { parseEnv } from 'node:util'
import * as v from 'valibot'
import { installedAddress, isActionAddress } from '../../src/github/action-address.ts'
import { InputError, messageOf } from '../../src/system/errors.ts'

export const ENV_FILE = '.env'

const text = v.optional(v.string())
const address = v.pipe(
  v.string(),
  v.check((url) => /^https?:$/.test(URL.parse(url)?.protocol ?? ''), 'must be an http or https address'),
  v.transform((url) => url.replace(/\/+$/, '')),
)

function number(fallback: number, min: number, max: number) {
  const isInRange = (value: number): boolean => value >= min && value <= max
  const message = `must be a number from ${min} to ${max}`
  return v.optional(v.pipe(v.string(), v.transform(Number), v.check(isInRange, message)), String(fallback))
}

const settingsSchema = v.object({
  APP_ID: v.optional(v.pipe(v.string(), v.digits("must be the App's numeric id"))),
  PRIVATE_KEY: text,
  PRIVATE_KEY_PATH: text,
  WEBHOOK_SECRET: text,
  GITHUB_API_URL: v.optional(address, 'https://api.github.com'),
  GITHUB_SERVER_URL: v.optional(address, 'https://github.com'),
  GITHUB_TIMEOUT_SECONDS: number(30, 0.1, 600),
  HOST: v.optional(v.string(), '127.0.0.1'),
  PORT: v.pipe(number(3000, 0, 65_535), v.integer('must be a whole number')),
  PUBLIC_URL: v.optional(address),
  ACTION_USES: v.optional(v.pipe(v.string(), v.check(isActionAddress, 'must be owner/name@ref')), installedAddress),
  DATA_DIR: v.optional(v.string(), '.data'),
  DATABASE_URL: text,
  ALLOWED_ACCOUNTS: v.pipe(
    v.optional(v.string(), ''),
    v.regex(/^$|^\s*\w[\w\s,-]*$/, 'must be account names, separated by commas'),
    v.transform((list): string[] => list.toLowerCase().match(/[\w-]+/g) ?? []),
  ),
  POLL_SECONDS: number(30, 0.05, 86_400),
  SWEEP_MINUTES: number(30, 0.01, 10_080),
  WRITES_PER_MINUTE: number(80, 0, 60_000),
  WRITE_INTERVAL_SECONDS: number(1, 0, 10),
  NOTIFY: v.optional(v.string(), ''),
  NOTIFY_DEADLINE_MINUTES: number(60, 0, 10_080),
  METRICS_TOKEN: text,
  LOG_LEVEL: v.optional(v.picklist(['debug', 'info', 'warn', 'error'], 'must be debug, info, warn or error'), 'info'),
})

export type Config = v.InferOutput<typeof settingsSchema> & { dryRun: boolean }

export interface ServeOptions {
  port?: string
  host?: string
  dryRun?: boolean
}

export interface Credentials {
  appId: number
  privateKey: string
  secret: string
}

/** Options win over the environment, which wins over `.env`. An empty value is not set. */
export function readConfig({ port, host, dryRun = false }: ServeOptions): Config {
  const saved = existsSync(ENV_FILE) ? parseEnv(new TextDecoder().decode(readFileSync(ENV_FILE))) : {}
  const given = [saved, process.env, { PORT: port, HOST: host }].flatMap(Object.entries).filter(([, value]) => value)
  const parsed = v.safeParse(settingsSchema, Object.fromEntries(given))
  if (!parsed.success) throw new InputError(`${v.getDotPath(parsed.issues[0])} ${parsed.issues[0].message}.`)
  return { ...parsed.output, dryRun }
}

/** Undefined until an App is registered. */
export function credentialsOf(config: Config): Credentials | undefined {
  const { APP_ID, PRIVATE_KEY, PRIVATE_KEY_PATH, WEBHOOK_SECRET } = config
  const key = PRIVATE_KEY ?? PRIVATE_KEY_PATH
  if (!APP_ID && !key && !WEBHOOK_SECRET) return undefined
  if (!APP_ID || !key || !WEBHOOK_SECRET) {
    const missing = !APP_ID ? 'APP_ID' : !key ? 'PRIVATE_KEY' : 'WEBHOOK_SECRET'
    throw new InputError(`${missing} is not set. The bot needs APP_ID, PRIVATE_KEY and WEBHOOK_SECRET.`)
  }
  try {
    const privateKey = PRIVATE_KEY?.replaceAll('\\n', '\n') ?? readFileSync(key, 'utf8')
    createPrivateKey(privateKey)
    return { appId: Number(APP_ID), privateKey, secret: WEBHOOK_SECRET }
  } catch (error) {
    const name = PRIVATE_KEY ? 'PRIVATE_KEY' : 'PRIVATE_KEY_PATH'
    const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error)
    throw new InputError(`${name} does not give the App's private key, as in the .pem file from GitHub (${cause}).`)
  }
}

/** Without a list, every account that can install the App is served. */
export function isAllowed({ ALLOWED_ACCOUNTS }: Config, account = ''): boolean {
  return ALLOWED_ACCOUNTS.length === 0 || ALLOWED_ACCOUNTS.includes(account.toLowerCase())
}
