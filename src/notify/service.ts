import { createHmac } from 'node:crypto'
import type { Digest } from '../report/digest.ts'

export interface Address {
  /** Names the recipient in logs and stored state, without giving the address away. */
  id: string
  url: string
  secret?: string
}

export interface Post {
  url: string
  body: string
  headers?: Record<string, string>
}

/** One kind of recipient. Both functions are pure. */
export interface Service {
  /** The host names of its addresses. */
  hosts?: RegExp
  signing: 'none' | 'optional' | 'required'
  post(digest: Digest, address: Address, now: Date): Post
  /** For a service that answers HTTP 200 even to a failure: the field that holds 0 on success. */
  errors?: { field: string; temporary: number[] }
}

export function hmac(key: string | Buffer, message: string): string {
  return createHmac('sha256', key).update(message).digest('base64')
}

export function withQuery(address: string, query: Record<string, string>): string {
  const url = new URL(address)
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value)
  return url.href
}

export function unixSeconds(time: Date): string {
  return String(Math.floor(time.getTime() / 1000))
}

/** Neither Slack nor Discord can escape a backtick inside a code span. */
export function codeSpan(text: string): string {
  return `\`${text.replaceAll('`', "'") || ' '}\``
}
