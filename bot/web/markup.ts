// A template for HTML and XML in which every value is text, unless it came from this template.
import { printable } from '../../src/system/text.ts'

export class Markup {
  readonly source: string

  constructor(source: string) {
    this.source = source
  }
}

export type Content = Markup | string | number | false | undefined | Content[]

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' }

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source
  if (Array.isArray(content)) return content.map(sourceOf).join('')
  if (content === false || content === undefined) return ''
  // XML has no way to write the last two.
  return printable(String(content)).replace(/[&<>"'\ufffe\uffff]/g, (character) => ENTITIES[character] ?? '')
}

export function html(strings: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(String.raw({ raw: strings }, ...values.map(sourceOf)))
}

export const xml = html
