// How each chat service takes a digest. To add one, add it to SERVICES.
import { createHmac } from 'node:crypto'
import type { Digest } from '../report/digest.ts'
import { type ChatMarkup, digestMessage } from './message.ts'

export interface WebhookAddress {
  /** Names the recipient in logs and stored state, without giving the address away. */
  id: string
  url: string
  secret?: string
}

interface ChatService {
  /** The host names of its addresses. */
  hosts?: RegExp
  signing: 'none' | 'optional' | 'required'
  /** For a service that answers HTTP 200 even to a failure: the field that holds 0 on success, and the codes for "busy". */
  errors?: { field: string; temporary: number[] }
  post(digest: Digest, address: WebhookAddress, now: Date): { url: string; body: string; headers?: object }
}

const hmac = (key: string | Buffer, text: string): string => createHmac('sha256', key).update(text).digest('base64')
const unixSeconds = (time: Date): string => String(Math.floor(time.getTime() / 1000))
/** Neither Slack nor Discord can escape a backtick inside a code span. */
const codeSpan = (text: string): string => `\`${text.replaceAll('`', "'") || ' '}\``

function withQuery(address: string, query: Record<string, string>): string {
  const url = new URL(address)
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value)
  return url.href
}

const PLAIN: ChatMarkup = { bold: (text) => text, literal: (text) => text }
const MARKDOWN: ChatMarkup = { bold: (text) => `**${text}**`, literal: codeSpan }
const MRKDWN: ChatMarkup = {
  bold: (text) => `*${text}*`,
  literal: (text) => codeSpan(text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')),
}

const slack: ChatService = {
  hosts: /^hooks\.slack(-gov)?\.com$/,
  signing: 'none',
  post(digest, { url }) {
    // Slack cuts a message at 40,000 characters, and advises 4,000.
    const text = digestMessage(digest, MRKDWN, 4000)
    return { url, body: JSON.stringify({ text, unfurl_links: false, unfurl_media: false }) }
  },
}

const SUPPRESS_EMBEDS = 1 << 2

const discord: ChatService = {
  hosts: /(^|\.)discord(app)?\.com$/,
  signing: 'none',
  post(digest, { url }) {
    // Discord counts characters, of which there are never more than bytes.
    const content = digestMessage(digest, MARKDOWN, 2000)
    return {
      // Without `wait`, Discord reports success for a message that it did not save.
      url: withQuery(url, { wait: 'true' }),
      body: JSON.stringify({ content, allowed_mentions: { parse: [] }, flags: SUPPRESS_EMBEDS }),
    }
  },
}

/** Feishu, and Lark outside China. */
const feishu: ChatService = {
  hosts: /^open\.(feishu\.cn|larksuite\.com|larkoffice\.com)$/,
  signing: 'optional',
  errors: { field: 'code', temporary: [11232] },
  post(digest, { url, secret }, now) {
    const timestamp = unixSeconds(now)
    // The signed text is the key, and the message is empty.
    const signature = secret ? { timestamp, sign: hmac(`${timestamp}\n${secret}`, '') } : {}
    // The whole request may be 20 KB, and JSON's escapes can double the text.
    const text = digestMessage(digest, PLAIN, 8000)
    return { url, body: JSON.stringify({ ...signature, msg_type: 'text', content: { text } }) }
  },
}

const dingtalk: ChatService = {
  hosts: /^oapi\.dingtalk\.(com|io)$/,
  signing: 'optional',
  errors: { field: 'errcode', temporary: [-1, 130101, 410100, 660026] },
  post(digest, { url, secret }, now) {
    const timestamp = String(now.getTime())
    const content = digestMessage(digest, PLAIN, 4000)
    return {
      url: secret ? withQuery(url, { timestamp, sign: hmac(secret, `${timestamp}\n${secret}`) }) : url,
      body: JSON.stringify({ msgtype: 'text', text: { content }, at: { isAtAll: false } }),
    }
  },
}

const wecom: ChatService = {
  hosts: /^qyapi\.weixin\.qq\.com$/,
  signing: 'none',
  errors: { field: 'errcode', temporary: [-1, 45009, 45033] },
  post(digest, { url }) {
    // Its Markdown allows twice as much, but has no way to escape a stranger's text.
    const content = digestMessage(digest, PLAIN, 2048)
    return { url, body: JSON.stringify({ msgtype: 'text', text: { content } }) }
  },
}

const MAX_WEBHOOK_ENTRIES = 500
const BASE64_PREFIX = 'whsec_'

export function signWebhook(secret: string, id: string, timestamp: string, body: string): string {
  const key = secret.startsWith(BASE64_PREFIX) ? Buffer.from(secret.slice(BASE64_PREFIX.length), 'base64') : secret
  return `v1,${hmac(key, `${id}.${timestamp}.${body}`)}`
}

/** The digest as JSON, signed as Standard Webhooks prescribes, so that its libraries can verify it. */
const webhook: ChatService = {
  signing: 'required',
  post(digest, { id: recipient, url, secret = '' }, now) {
    // The same on every attempt, so that a receiver can drop a repeat. A full stop would be a separator.
    const id = `msg_${recipient}_${digest.dsh.replace(/[.+]/g, '_')}`
    const timestamp = unixSeconds(now)
    const entries = digest.entries.slice(0, MAX_WEBHOOK_ENTRIES)
    const data = { ...digest, entries, omitted: digest.entries.length - entries.length }
    const body = JSON.stringify({ type: 'release.digest', timestamp: now.toISOString(), data })
    const signature = signWebhook(secret, id, timestamp, body)
    return { url, body, headers: { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': signature } }
  },
}

export const SERVICES = { slack, discord, feishu, dingtalk, wecom, webhook }
