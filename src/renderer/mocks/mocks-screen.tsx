export function MocksScreen() {
  return (
    <div className="beside mocks">
      <aside className="stack">
        <div className="bar">
          <h1>Mocks</h1>
        </div>
        {/* The overrides on live sessions go here, under the list of files. */}
      </aside>
    </div>
  )
}
