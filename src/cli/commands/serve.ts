export async function run(): Promise<number> {
  throw new Error('serve is not built yet')
}
