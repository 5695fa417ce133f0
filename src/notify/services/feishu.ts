import { digestMessage, PLAIN } from '../message.ts'
import { hmac, type Service, unixSeconds } from '../service.ts'

/** The whole request may be 20 KB, and JSON's escapes can double the text. */
const MOST_BYTES = 8000
const THROTTLED = 11232

/** Feishu, and Lark outside China. */
export const feishu: Service = {
  hosts: /^open\.(feishu\.cn|larksuite\.com|larkoffice\.com)$/,
  signing: 'optional',
  errors: { field: 'code', temporary: [THROTTLED] },
  post(digest, { url, secret }, now) {
    const timestamp = unixSeconds(now)
    // The signed text is the key, and the message is empty.
    const signature = secret ? { timestamp, sign: hmac(`${timestamp}\n${secret}`, '') } : {}
    const text = digestMessage(digest, PLAIN, MOST_BYTES)
    return { url, body: JSON.stringify({ ...signature, msg_type: 'text', content: { text } }) }
  },
}
