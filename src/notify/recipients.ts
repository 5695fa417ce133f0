// Who is told. Addresses are secrets, so no message here ever quotes one.
import { hash } from 'node:crypto'
import type { Summary } from '../report/outcome.ts'
import { InputError } from '../system/errors.ts'
import { SERVICES, type WebhookAddress } from './services.ts'

type ServiceName = keyof typeof SERVICES
const SERVICE_NAMES = Object.keys(SERVICES) as ServiceName[]

export interface Recipient extends WebhookAddress {
  service: ServiceName
  /** `owner/name` or `owner/*`, in lower case. Without a filter: every public repository. */
  repositories?: string[]
}

const ADDRESS = /^https?:\/\//i
const OPTION = /^(secret|service|repositories)=(.+)$/
const REPOSITORY_PATTERN = /^[\w-]+\/([\w.-]+|\*)$/

function parseRecipient([address = '', ...words]: string[], where: string): Recipient {
  const refusal = (cause: string): InputError => new InputError(`${where}: ${cause}`)
  const url = ADDRESS.test(address) ? URL.parse(address) : null
  if (!url) throw refusal('it must start with an https:// address')
  if (url.username || url.password) throw refusal('the address cannot hold a user name or password')
  const options: Record<string, string> = {}
  for (const word of words) {
    const [, name, value] = OPTION.exec(word) ?? []
    if (!name || !value) throw refusal('only secret=…, service=… and repositories=… may follow the address')
    if (options[name]) throw refusal(`${name}= is given twice`)
    options[name] = value
  }
  const detected = SERVICE_NAMES.find((name) => SERVICES[name].hosts?.test(url.hostname)) ?? 'webhook'
  const named = options.service === 'lark' ? 'feishu' : (options.service ?? detected)
  const service = SERVICE_NAMES.find((name) => name === named)
  if (!service) throw refusal(`service= must be one of ${SERVICE_NAMES.join(', ')}`)
  const { secret } = options
  const { signing } = SERVICES[service]
  if (signing === 'required' && !secret) throw refusal('a JSON webhook needs secret=…; a chat needs its service=…')
  if (signing === 'none' && secret) throw refusal(`${service} has no signing, so it takes no secret=`)
  const repositories = options.repositories?.toLowerCase().split(',')
  if (repositories?.some((pattern) => !REPOSITORY_PATTERN.test(pattern))) {
    throw refusal('repositories= takes owner/name or owner/*, with commas and no spaces between them')
  }
  const id = hash('sha256', url.href).slice(0, 16)
  return { id, url: url.href, secret, service, repositories }
}

/** Each address starts a recipient, and its options follow it. `source` names the setting in errors. */
export function parseRecipients(text: string, source: string): Recipient[] {
  const groups: string[][] = []
  for (const word of text.replace(/(^|\s)#.*/g, '').match(/\S+/g) ?? []) {
    if (ADDRESS.test(word) || groups.length === 0) groups.push([])
    groups.at(-1)?.push(word)
  }
  const recipients = groups.map((words, index) => parseRecipient(words, `${source}, recipient ${index + 1}`))
  if (new Set(recipients.map(({ id }) => id)).size < recipients.length) {
    throw new InputError(`${source}: an address is listed twice. List it once, with all of its repositories=`)
  }
  return recipients
}

/** A private repository is mentioned only to a recipient whose filter names it or its owner. */
export function hearsOf({ repositories }: Recipient, summary: Pick<Summary, 'repository' | 'private'>): boolean {
  if (!repositories) return !summary.private
  const name = summary.repository.toLowerCase()
  return repositories.includes(name) || repositories.includes(name.replace(/\/.*/, '/*'))
}
