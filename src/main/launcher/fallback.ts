// What both launchers say and check when no Sluice can be started. No shell treats these texts specially.

export const IS_NEW_ENOUGH = 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'

const GONE = 'sluice: Sluice or its runtime has been moved or removed'
const REPAIR = 'Open Sluice once to repair this'

export const MESSAGES = {
  direct: `${GONE}, so this server runs without being recorded. ${REPAIR}.`,
  guarded: `${GONE}, and a policy or Intercept may apply to this server, so it was not started. ${REPAIR}, or take sluice out of its entry in the client config.`,
  needed: `${GONE}. ${REPAIR}, or install it again.`,
}
