import { type Document, LineCounter, parseDocument } from 'yaml'
import { InputError, messageOf } from '../errors.ts'

const MAX_CHARACTERS = 2 ** 20

export interface YamlFile {
  document: Document
  value: unknown
  lineAt(offset: number): number
}

export function parseYaml(text: string, file: string): YamlFile {
  if (text.length > MAX_CHARACTERS) throw new InputError(`${file}: larger than 1 MB.`)
  const lineCounter = new LineCounter()
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line
  try {
    // The library's duplicate-key check is quadratic in the size of a map.
    const uniqueKeys = text.length < 2 ** 16
    const document = parseDocument(text, {
      lineCounter,
      uniqueKeys,
      merge: true,
      prettyErrors: false,
      logLevel: 'error',
    })
    const [error] = document.errors
    if (error) throw new InputError(`${file}:${lineAt(error.pos[0])}: not valid YAML: ${error.message}.`)
    return { document, value: document.toJS(), lineAt }
  } catch (error) {
    throw error instanceof InputError ? error : new InputError(`${file}: not valid YAML: ${messageOf(error)}.`)
  }
}
