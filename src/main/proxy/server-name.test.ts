import { expect, test } from 'vitest'
import { nameFromCommand } from './server-name.ts'

test.each([
  ['npx -y @modelcontextprotocol/server-filesystem@1.2 /tmp', 'server-filesystem'],
  ['cmd /c npx -y @playwright/mcp@latest', 'playwright'],
  ['uvx mcp-server-git==1.0 --repository .', 'mcp-server-git'],
  ['uv --directory /srv/x run weather.py', 'weather'],
  ['python3 -m my_server', 'my_server'],
  ['/usr/bin/node /opt/notes/dist/index.js', 'notes'],
  ['node server.js', 'server'],
  ['C:\\tools\\db-mcp.exe --stdio', 'db-mcp'],
  ['docker run -i --rm -e TOKEN ghcr.io/github/github-mcp-server:1', 'github-mcp-server'],
  ['node -e console.log(1)', 'node'],
  ['env KEY=value ./bin/tool', 'tool'],
])('%s is named %s', (command, name) => {
  expect(nameFromCommand(command.split(' '))).toBe(name)
})
