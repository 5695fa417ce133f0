import { digestMessage, type Markup } from '../message.ts'
import { codeSpan, type Service } from '../service.ts'

/** Slack cuts a message at 40,000 characters, and advises 4,000. */
const MOST_BYTES = 4000

const MRKDWN: Markup = {
  bold: (text) => `*${text}*`,
  literal: (text) => codeSpan(text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')),
}

export const slack: Service = {
  hosts: /^hooks\.slack(-gov)?\.com$/,
  signing: 'none',
  post(digest, { url }) {
    const text = digestMessage(digest, MRKDWN, MOST_BYTES)
    return { url, body: JSON.stringify({ text, unfurl_links: false, unfurl_media: false }) }
  },
}
