// Rewrites rest.json: the part of GitHub's OpenAPI description that the stand-in's routes use.
// The package is 400 MB, so install it elsewhere:
//   npm install --prefix <folder> @octokit/openapi@24.0.0
//   node test/stand-ins/github/schema/extract.ts <folder>
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROUTES } from '../rest/routes.ts'

const read = (file: string) => readFileSync(join(process.argv[2]!, 'node_modules/@octokit/openapi', file), 'utf8')
const api = JSON.parse(read('generated/api.github.com.json'))
const definitions: Record<string, unknown> = {}

const follow = (node: any) =>
  node.$ref
    ? node.$ref
        .split('/')
        .slice(1)
        .reduce((at: any, key: string) => at[key], api)
    : node
const mapValues = (object: object, change: (value: any) => unknown) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]))

const KEPT = ['type', 'enum', 'required', 'format', 'maxLength', 'maxItems', 'maxProperties', 'nullable']

/** An OpenAPI schema as JSON Schema, without its prose. */
function convert(schema: any): any {
  if (typeof schema !== 'object') return schema
  if (schema.$ref) {
    const name = schema.$ref.split('/').at(-1)
    if (!(name in definitions)) {
      definitions[name] = true
      definitions[name] = convert(follow(schema))
    }
    return { $ref: `rest#/definitions/${name}` }
  }
  const { nullable, ...plain } = Object.fromEntries(Object.entries(schema).filter(([key]) => KEPT.includes(key)))
  if (schema.properties) plain.properties = mapValues(schema.properties, convert)
  for (const key of ['items', 'additionalProperties']) if (key in schema) plain[key] = convert(schema[key])
  if (schema.allOf) plain.allOf = schema.allOf.map(convert)
  // GitHub's `oneOf` branches overlap.
  if (schema.oneOf ?? schema.anyOf) plain.anyOf = (schema.oneOf ?? schema.anyOf).map(convert)
  return nullable ? { anyOf: [{ type: 'null' }, plain] } : plain
}

const bodyOf = (message: any) => convert(message && follow(message).content?.['application/json']?.schema)

const routes = Object.keys(ROUTES).map((route) => {
  const [method, path] = route.split(' ') as [string, string]
  const { parameters = [], requestBody, responses } = api.paths[path][method.toLowerCase()]
  const query = parameters.map(follow).filter((parameter: any) => parameter.in === 'query')
  const successes = Object.entries(responses).filter(([status]) => status.startsWith('2'))
  return [
    route,
    {
      query: Object.fromEntries(query.map(({ name, schema }: any) => [name, convert(schema)])),
      request: bodyOf(requestBody),
      responses: mapValues(Object.fromEntries(successes), (response) => bodyOf(response) ?? null),
    },
  ]
})

const lines = (entries: unknown[][]) =>
  entries.map((entry) => entry.map((part) => JSON.stringify(part)).join(': ')).join(',\n')
const credit = `Extracted from @octokit/openapi ${JSON.parse(read('package.json')).version}, which publishes GitHub's REST API description. ${read('LICENSE')}`
writeFileSync(
  new URL('rest.json', import.meta.url),
  `{\n"credit": ${JSON.stringify(credit)},\n"routes": {\n${lines(routes)}\n},\n"definitions": {\n${lines(Object.entries(definitions))}\n}\n}\n`,
)
