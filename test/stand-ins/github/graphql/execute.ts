// Runs a request against GitHub's published GraphQL schema.
import {
  buildClientSchema,
  type DocumentNode,
  defaultFieldResolver,
  executeSync,
  type GraphQLError,
  type GraphQLSchema,
  parse,
  validate,
} from 'graphql'
import { authorize, canSee, type Need } from '../auth.ts'
import { checkMove, moveBranch } from '../branches.ts'
import { NO_OID } from '../git.ts'
import { setDraft } from '../issues.ts'
import { type Pull, Refusal, type Repo } from '../model.ts'
import { issueNode, repositoryNode, type Viewer } from './nodes.ts'

const ERROR_TYPES: Record<number, string> = { 403: 'FORBIDDEN', 404: 'NOT_FOUND', 422: 'UNPROCESSABLE' }
const documents = new Map<string, { document: DocumentNode; errors: readonly GraphQLError[] }>()
let schema: Promise<GraphQLSchema> | undefined

export function loadSchema() {
  schema ??= import('@octokit/graphql-schema').then((github) =>
    buildClientSchema(github.schema.json as any, { assumeValid: true }),
  )
  return schema
}

function rootOf(viewer: Viewer) {
  const { world, by } = viewer
  function writable<Thing extends Repo | Pull>(id: string, need: Need) {
    const thing = world.byId.get(Number(id.slice('N_'.length))) as Thing | undefined
    const repo = thing && ('repo' in thing ? thing.repo : (thing as Repo))
    if (!canSee(by, repo)) throw new Refusal(404, `Could not resolve to a node with the global id of '${id}'`)
    authorize(by, repo, need)
    return thing!
  }
  const payload = (pull?: Pull) => ({ clientMutationId: null, pullRequest: () => issueNode(viewer, pull!) })
  const drafting =
    (draft: boolean) =>
    ({ input }: any) =>
      payload(setDraft(world, by, writable<Pull>(input.pullRequestId, 'pull_requests:write'), draft))
  return {
    viewer: { login: by.account.login },
    repository({ owner, name }: any) {
      const repo = world.repository(owner, name)
      if (!canSee(by, repo))
        throw new Refusal(404, `Could not resolve to a Repository with the name '${owner}/${name}'.`)
      return repositoryNode(viewer, repo)
    },
    updateRefs({ input }: any) {
      const repo = writable<Repo>(input.repositoryId, 'contents:write')
      const moves = input.refUpdates.map(({ name, beforeOid, afterOid, force }: any) => {
        const branch = name.match(/^refs\/heads\/(.+)/)?.[1]
        if (!branch) throw new Refusal(422, `${name} is not a branch`)
        // A lost compare-and-swap has no type and no reason, like an outage.
        if (beforeOid && beforeOid !== (repo.branches.get(branch) ?? NO_OID))
          throw new Refusal(500, 'Something went wrong while executing your query.')
        const move = [world, by, repo, branch, afterOid === NO_OID ? undefined : afterOid, force] as const
        checkMove(...move)
        return move
      })
      for (const move of moves as Parameters<typeof moveBranch>[]) moveBranch(...move)
      return payload()
    },
    markPullRequestReadyForReview: drafting(false),
    convertPullRequestToDraft: drafting(true),
  }
}

/** Errors come inside HTTP 200. Those that GitHub's rules do not explain go to `complain` too. */
export async function executeGraphql(viewer: Viewer, { query, variables }: any, complain: (what: string) => void) {
  const schema = await loadSchema()
  if (!documents.has(query)) {
    const document = parse(query)
    documents.set(query, { document, errors: validate(schema, document) })
  }
  const { document, errors: invalid } = documents.get(query)!
  const { data, errors } =
    invalid.length > 0
      ? { data: undefined, errors: invalid }
      : executeSync({
          schema,
          document,
          rootValue: rootOf(viewer),
          variableValues: variables,
          fieldResolver(source, args, context, info) {
            if (!(info.fieldName in source)) throw new Error(`The stand-in has no ${info.parentType}.${info.fieldName}`)
            return defaultFieldResolver(source, args, context, info)
          },
        })
  const describe = ({ originalError: cause, message, path }: GraphQLError) => {
    if (!(cause instanceof Refusal) || cause.status === 400) complain(message)
    return {
      message,
      path,
      type: cause instanceof Refusal ? ERROR_TYPES[cause.status] : undefined,
    }
  }
  return { data, errors: errors?.map(describe) }
}
