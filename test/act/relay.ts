import { connect, createServer } from 'node:net'

type Address = { path: string } | { port: number; host: string }

export function relay(from: Address, to: Address) {
  return createServer((near) => {
    const far = connect(to).on('error', () => near.destroy())
    near.on('error', () => far.destroy())
    near.pipe(far).pipe(near)
  }).listen(from)
}
