#!/usr/bin/env node
// Proxying, the gateway and mocks run on any Node from 20 on. The other commands open SQLite, which crashes a Node older than 22.14.
const isProxying = process.argv[2]?.startsWith('-') || process.argv[2] === 'gateway'
const isMocking = process.argv[2] === 'mock' && ['serve', 'record', 'test'].includes(process.argv[3])
const isOldNode = !process.versions.electron && Number(process.versions.napi) < 10

if (!isProxying && !isMocking && process.argv.length > 2 && isOldNode) {
  const { rerunUnderNewerNode } = await import('./newer-node.js')
  await rerunUnderNewerNode(process.argv.slice(1))
} else {
  if (process.env.SLUICE_RERUN) (await import('./newer-node.js')).endWithParent()
  await import('../out/main/cli.js').catch((error) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error
    console.error(
      `sluice: a part of the build is missing. Run "npm install" and "npm run build". (${error.message})`,
    )
    process.exit(1)
  })
}
