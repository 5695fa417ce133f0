import type { ServeOptions } from '../../../bot/process/config.ts'
import { serve } from '../../../bot/serve.ts'
import { EXIT } from '../exit-codes.ts'

export async function run(options: ServeOptions): Promise<number> {
  await serve(options)
  return EXIT.fine
}
