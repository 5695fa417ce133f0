import { type Document, isScalar, LineCounter, parseDocument } from 'yaml'
import { InputError, messageOf } from './errors.ts'

const MAX_BYTES = 2 ** 20
/** A no-break or full-width space where YAML needs a plain one, as after pasting from a page or typing with an IME. */
const FALSE_SPACE = /(^[ -]*|:)[\u00A0\u3000]/m

export interface YamlFile {
  document: Document
  value: unknown
  lineAt(offset: number): number
}

export function parseYaml(text: string, file: string): YamlFile {
  if (Buffer.byteLength(text) > MAX_BYTES) throw new InputError(`${file}: larger than 1 MB.`)
  if (text.includes('\0')) throw new InputError(`${file}: not UTF-8 text. Save it as UTF-8.`)
  const lineCounter = new LineCounter()
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line
  try {
    // The library's duplicate-key check is quadratic in the size of a map.
    const uniqueKeys = text.length < 2 ** 16
    // A lone CR ends a line in YAML, but not for the library. Offsets stay as they are.
    const document = parseDocument(text.replace(/\r(?!\n)/g, '\n'), {
      lineCounter,
      uniqueKeys,
      merge: true,
      prettyErrors: false,
      logLevel: 'error',
    })
    const [error] = document.errors
    const falseSpace = FALSE_SPACE.exec(text)
    // It need not be a syntax error: it can also turn a nested key into a top-level one, or a map into text.
    if (falseSpace && (error || falseSpace[1] === '' || isScalar(document.contents))) {
      const cause = 'it has a no-break or full-width space. Type a plain space there'
      throw new InputError(`${file}:${lineAt(falseSpace.index)}: not valid YAML: ${cause}.`)
    }
    if (error) throw new InputError(`${file}:${lineAt(error.pos[0])}: not valid YAML: ${error.message}.`)
    return { document, value: document.toJS(), lineAt }
  } catch (error) {
    throw error instanceof InputError ? error : new InputError(`${file}: not valid YAML: ${messageOf(error)}.`)
  }
}
