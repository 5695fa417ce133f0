import { digestMessage, type Markup } from '../message.ts'
import { codeSpan, type Service, withQuery } from '../service.ts'

/** Discord counts characters, of which there are never more than bytes. */
const MOST_BYTES = 2000
const SUPPRESS_EMBEDS = 1 << 2

const MARKDOWN: Markup = { bold: (text) => `**${text}**`, literal: codeSpan }

export const discord: Service = {
  hosts: /(^|\.)discord(app)?\.com$/,
  signing: 'none',
  post(digest, { url }) {
    const content = digestMessage(digest, MARKDOWN, MOST_BYTES)
    return {
      // Without `wait`, Discord reports success for a message that it did not save.
      url: withQuery(url, { wait: 'true' }),
      body: JSON.stringify({ content, allowed_mentions: { parse: [] }, flags: SUPPRESS_EMBEDS }),
    }
  },
}
