// GitHub's published REST schema: it fills in our answers, and judges both sides of the traffic.
import { readFileSync } from 'node:fs'
import { Ajv } from 'ajv'

const { routes, definitions } = JSON.parse(readFileSync(new URL('rest.json', import.meta.url), 'utf8'))
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema({ definitions }, 'rest')
const BLANKS: Record<string, unknown> = { string: '', integer: 0, number: 0, boolean: false, array: [], object: {} }
const BLANK_FORMATS: Record<string, string> = { uri: 'https://github.com/', 'date-time': '2020-01-01T00:00:00Z' }

/** The value with each required field that it lacks, and without any that the schema does not have. */
function conform(schema: any, value?: any): unknown {
  if (schema.$ref) return conform(definitions[schema.$ref.split('/').at(-1)], value)
  if (value === null) return null
  if (schema.allOf) return Object.assign({}, ...schema.allOf.toReversed().map((part: any) => conform(part, value)))
  if (schema.anyOf && !schema.properties) {
    const fits = ({ type }: any) => value === undefined || type !== 'null'
    return conform(schema.anyOf.find(fits), value)
  }
  if (schema.items && value) return value.map((item: unknown) => conform(schema.items, item))
  if (!schema.properties)
    return value ?? schema.enum?.[0] ?? BLANK_FORMATS[schema.format] ?? BLANKS[schema.type] ?? null
  const conformed: Record<string, unknown> = {}
  for (const name of schema.required ?? [])
    if (value?.[name] === undefined) conformed[name] = conform(schema.properties[name] ?? {})
  for (const name in value) {
    const property = schema.properties[name] ?? schema.additionalProperties
    if (property && value[name] !== undefined) conformed[name] = conform(property, value[name])
  }
  return conformed
}

function complaint(schema: object, value: unknown) {
  const validate = ajv.compile(schema)
  return validate(value) ? undefined : ajv.errorsText(validate.errors)
}

export function requestComplaint(route: string, query: Record<string, string>, body: any) {
  const { query: parameters, request } = routes[route]
  const unknown = [
    ...Object.keys(query).filter((name) => !parameters[name] || parameters[name].enum?.includes(query[name]) === false),
    ...Object.keys(body ?? {}).filter((name) => request?.properties && !request.properties[name]),
  ]
  if (unknown.length > 0) return `unknown parameter or value: ${unknown.join(', ')}`
  return request && complaint(request, body ?? {})
}

/** The status and body that GitHub documents for a handler's result. */
export function responseFor(route: string, result: unknown) {
  const { responses } = routes[route]
  const status = result === undefined ? 204 : 201 in responses ? 201 : 200
  return { status, body: result === undefined ? undefined : conform(responses[status], result) }
}

export function responseComplaint(route: string, { status, body }: { status: number; body: unknown }) {
  const schema = routes[route].responses[status]
  return schema ? complaint(schema, body) : undefined
}
