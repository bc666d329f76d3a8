// Serves a file of JSON Lines in pages, with a cursor, and prints its port.
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'

const [path, size] = [process.argv[2], Number(process.argv[3])]
const rows = readFileSync(path, 'utf8').trimEnd().split('\n')
const pages = Array.from({ length: Math.ceil(rows.length / size) }, (_, page) => {
  const end = (page + 1) * size
  return Buffer.from(`{"data":[${rows.slice(end - size, end)}],"next":${end < rows.length ? page + 1 : null}}`)
})
const server = createServer(({ url }, response) => {
  response.setHeader('content-type', 'application/json').end(pages[url.split('cursor=')[1] ?? 0])
}).listen(0, '127.0.0.1', () => console.log(server.address().port))
