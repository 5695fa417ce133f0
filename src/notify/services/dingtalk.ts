import { digestMessage, PLAIN } from '../message.ts'
import { hmac, type Service, withQuery } from '../service.ts'

const MOST_BYTES = 4000
const BUSY = -1
const THROTTLED = [130101, 410100]

export const dingtalk: Service = {
  hosts: /^oapi\.dingtalk\.(com|io)$/,
  signing: 'optional',
  errors: { field: 'errcode', temporary: [BUSY, ...THROTTLED] },
  post(digest, { url, secret }, now) {
    const timestamp = String(now.getTime())
    const content = digestMessage(digest, PLAIN, MOST_BYTES)
    return {
      url: secret ? withQuery(url, { timestamp, sign: hmac(secret, `${timestamp}\n${secret}`) }) : url,
      body: JSON.stringify({ msgtype: 'text', text: { content }, at: { isAtAll: false } }),
    }
  },
}
