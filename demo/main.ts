// `npm run demo [-- <plugin folder>]` rehearses release day, with no account or token.
import { resolve } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { EXIT } from '../src/cli/exit-codes.ts'
import { InputError, RegistryError } from '../src/system/errors.ts'
import { printable } from '../src/system/text.ts'
import { copyPlugin } from './plugin-copy.ts'
import { rehearse } from './rehearsal.ts'

const USAGE = 'Usage: npm run demo [-- <plugin folder>]'
const EXAMPLES = ['greeter', 'signature', 'checklist']
const INTERRUPTED = 130
const stack = new AsyncDisposableStack()

async function main([given, ...extra]: string[]): Promise<void> {
  if (given === '--help') return console.log(USAGE)
  if (given?.startsWith('-') || extra.length > 0) throw new InputError(USAGE)
  // npm runs a script from the package's root, wherever the user typed it.
  const folders = given
    ? [resolve(process.env.INIT_CWD ?? '.', given)]
    : EXAMPLES.map((name) => resolve(import.meta.dirname, '../examples', name))
  const page = await rehearse(await Promise.all(folders.map(copyPlugin)), stack)
  if (!process.stdin.isTTY || !process.stdout.isTTY) return
  console.log(`\nThe pages stay up at ${page}\nPress Ctrl-C to end.`)
  await setTimeout(2 ** 31 - 1)
}

const interrupted = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve))
try {
  if (await Promise.race([main(process.argv.slice(2)), interrupted])) process.exitCode = INTERRUPTED
} catch (error) {
  const isExpected = error instanceof InputError || error instanceof RegistryError
  console.error(isExpected ? `error: ${printable(error.message)}` : error)
  process.exitCode = error instanceof InputError ? EXIT.badInput : EXIT.inconclusive
}
await stack.disposeAsync()
process.exit()
