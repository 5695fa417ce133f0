import { getInput } from '@actions/core'
import type * as v from 'valibot'
import { parseJson } from '../src/github/markers.ts'
import { InputError } from '../src/system/errors.ts'
import { didYouMean } from '../src/system/text.ts'

export function list(name: string): string[] {
  return getInput(name).match(/[^\s,]+/g) ?? []
}

export function oneOf<Choice extends string>(name: string, given: string, choices: readonly Choice[]): Choice {
  const chosen = choices.find((known) => known === given.toLowerCase())
  if (chosen) return chosen
  throw new InputError(`The input "${name}" takes ${choices.join(', ')}, not "${given}".${didYouMean(given, choices)}`)
}

export function choice<Choice extends string>(name: string, choices: Choice[], fallback: Choice): Choice {
  return oneOf(name, getInput(name) || fallback, choices)
}

/** An empty value, as from an expression that has none, means the default. */
export function flag(name: string, fallback: boolean): boolean {
  return choice(name, ['true', 'false'], `${fallback}`) === 'true'
}

export function json<Schema extends v.GenericSchema>(name: string, schema: Schema): v.InferOutput<Schema> | undefined {
  const text = getInput(name)
  const value = parseJson(schema, text)
  if (text && !value) {
    throw new InputError(
      `The input "${name}" is not what this version of dsh-lockstep writes. Leave it empty, or upgrade.`,
    )
  }
  return value
}
