// `npm run bench -- [name] [options] [--json]`. Each benchmark's options are at the top of its file.

const BENCHMARKS = ['command', 'changes', 'release-day', 'lockfile', 'chaos', 'badge', 'soak']

const given = process.argv.slice(2)
const [name = 'command', ...args] = given[0]?.startsWith('-') ? [undefined, ...given] : given
if (!BENCHMARKS.includes(name)) {
  console.error(`There is no benchmark "${name}". There are: ${BENCHMARKS.join(', ')}.`)
  process.exit(2)
}
const { run } = await import(`./${name}.ts`)
const figures = await run(args.filter((arg) => arg !== '--json'))
if (given.includes('--json')) console.log(JSON.stringify(figures))
else if (figures.rows) console.table(figures.rows)
else console.log(figures)
